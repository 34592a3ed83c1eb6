-- Applies request.pauses, request.spent and request.next_call_in.
-- It never shortens a pause or lowers a count.

allow_writes_when_full()
for _, pause in ipairs(request.pauses) do
  local current = redis.call('HGET', prefix .. 'pauses', pause.operation)
  if not current or cjson.decode(current)['until'] < pause['until'] then
    redis.call('HSET', prefix .. 'pauses', pause.operation, cjson.encode(pause))
  end
end
for field, amount in pairs(request.spent) do
  if tonumber(redis.call('HGET', prefix .. 'spent', field) or 0) < amount then
    redis.call('HSET', prefix .. 'spent', field, whole(amount))
  end
end
if request.next_call_in > 0 and tonumber(redis.call('HGET', prefix .. 'pace', 'any') or 0) < now + request.next_call_in then
  redis.call('HSET', prefix .. 'pace', 'any', whole(now + request.next_call_in))
end
