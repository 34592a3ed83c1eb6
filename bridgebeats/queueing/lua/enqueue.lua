-- Adds request.entries. Returns the epoch in which they were added, or adds nothing if there is none.

local epoch = redis.call('GET', 'queue:epoch')
if not epoch then return 0 end

redis.call('SADD', 'queue:names', request.queue)
for i, work in ipairs(request.entries) do
  local entry = work.fields
  if not entry.once or redis.call('SADD', prefix .. 'once', entry.once) == 1 then
    entry.message = ARGV[i + 1]
    entry.enqueuedAt = entry.enqueuedAt or whole(now)
    if work.delay > 0 then
      add_later(work.stream, entry, now + work.delay, clock[1] .. clock[2] .. ':' .. i)
    else
      add(work.stream, entry)
    end
    count('enqueued:' .. describe(work.stream))
  end
end
commit()
return tonumber(epoch)
