-- Leases each free shard that has probes, and returns its oldest. A probe stays in its stream until it is
-- acknowledged, so whatever a dead writer left comes before anything new.
-- KEYS: the shards' streams. ARGV: the lease's token, its milliseconds, and the most probes to take.

local claimed, room = {}, tonumber(ARGV[3])
for _, stream in ipairs(KEYS) do
  -- A full Redis refuses a script only at its first write, and always allows DEL. Starting with a DEL of no
  -- key lets the script set its lease, so that the probes can still be drained.
  redis.call('DEL', 'radio:nothing')
  if room > 0 and redis.call('XLEN', stream) > 0
      and redis.call('SET', 'lease:' .. stream, ARGV[1], 'NX', 'PX', ARGV[2]) then
    local entries = redis.call('XRANGE', stream, '-', '+', 'COUNT', room)
    room = room - #entries
    claimed[#claimed + 1] = { stream, entries }
  end
end
return claimed
