-- Takes a slot of the pace for a call that is made outside the queue. While entries wait in the queue, such
-- calls get at most every other slot. Returns {whether a slot was taken, milliseconds to wait}.

allow_writes_when_full()
local interval, burst = request.limits.interval, request.limits.burst
local pace = to_map(redis.call('HGETALL', prefix .. 'pace'))
local full_at = math.min(math.max(tonumber(pace.any or 0), now), now + burst * interval + TURN_LEAD)
local slot = math.max(now, full_at - (burst - 1) * interval)

local earliest = slot
for _, waiting in ipairs(redis.call('HVALS', prefix .. 'lines')) do
  if tonumber(waiting) > 0 then earliest = math.max(slot, math.min(tonumber(pace.outside or 0), now + 2 * interval)) end
end
if earliest - TURN_LEAD > now then return {0, math.ceil(earliest - TURN_LEAD - now)} end

redis.call('HSET', prefix .. 'pace', 'any', whole(full_at + interval), 'outside', whole(slot + 2 * interval))
count('calls')
commit()
return {1, math.ceil(slot - now)}
