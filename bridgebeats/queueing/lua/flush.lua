-- Marks request.streams due, unless they have emptied since they were inspected.

allow_writes_when_full()
for _, stream in ipairs(request.streams) do
  if depth(stream) > 0 then
    redis.call('SADD', prefix .. 'due', stream)
    must_wake = true
  end
end
commit()
