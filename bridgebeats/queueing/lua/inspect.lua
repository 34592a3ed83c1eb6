-- Reports on every stream of a queue, as {name, waiting, running, oldest age, oldest follow-up's age or
-- -1, whether it is marked due}, and forgets the batch streams that are empty.

local SPLIT_COLONS = 5 -- in the name of a batch's half, which is never used again

local function age(time)
  return time and math.max(0, math.floor(now - tonumber(time))) or -1
end

allow_writes_when_full()
local report = {}
for _, lane in ipairs({'interactive', 'background', 'bulk'}) do
  local waiting, running = depth(prefix .. lane)
  report[#report + 1] = {prefix .. lane, waiting, running, age(waiting > 0 and oldest(prefix .. lane)), -1, 0}
end

for _, stream in ipairs(redis.call('SMEMBERS', prefix .. 'batches')) do
  local waiting, running = depth(stream)
  if waiting + running == 0 then
    redis.call('DEL', stream)
    redis.call('SREM', prefix .. 'batches', stream)
    redis.call('SREM', prefix .. 'due', stream)
    redis.call('ZREM', prefix .. 'oldest', stream, stream .. '|follow-up')
    local _, colons = string.gsub(stream, ':', '')
    if colons == SPLIT_COLONS then redis.call('HDEL', prefix .. 'strikes', stream) end
  else
    local head = waiting > 0 and oldest(stream)
    local first = head and math.min(head, tonumber(redis.call('ZSCORE', prefix .. 'oldest', stream) or head))
    report[#report + 1] = {
      stream, waiting, running, age(first),
      age(redis.call('ZSCORE', prefix .. 'oldest', stream .. '|follow-up')),
      redis.call('SISMEMBER', prefix .. 'due', stream),
    }
  end
end
return report
