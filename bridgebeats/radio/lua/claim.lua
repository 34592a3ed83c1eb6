-- Leases free shards that have probes, the one that has waited longest first, and returns their oldest. A
-- probe stays in its stream until it is acknowledged, so whatever a dead writer left comes before anything new.
-- KEYS: the shards' streams. ARGV: the lease's token, its milliseconds, and the most probes to take.

-- A full Redis refuses a script only at its first write, and always allows DEL. Starting with a DEL of no
-- key lets the script set its leases, so that the probes can still be drained.
redis.call('DEL', 'radio:nothing')

local waiting = {}
for _, stream in ipairs(KEYS) do
  local oldest = redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1]
  if oldest then waiting[#waiting + 1] = { stream = stream, since = tonumber(oldest[1]:match('%d+')) } end
end
table.sort(waiting, function(a, b) return a.since < b.since end)

local claimed, room = {}, tonumber(ARGV[3])
for _, shard in ipairs(waiting) do
  if room > 0 and redis.call('SET', 'lease:' .. shard.stream, ARGV[1], 'NX', 'PX', ARGV[2]) then
    local entries = redis.call('XRANGE', shard.stream, '-', '+', 'COUNT', room)
    room = room - #entries
    claimed[#claimed + 1] = { shard.stream, entries }
  end
end
return claimed
