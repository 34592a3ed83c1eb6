-- After the SQL commit: acknowledges the probes, ends the leases, refreshes the cache and emits `changed`.
-- Returns whether a free shard still has probes, and whether a song waits for the enricher.
-- KEYS: the shards' streams. ARGV: the request as JSON.

local request = cjson.decode(ARGV[1])
local more, songs = 0, 0

for _, stream in ipairs(KEYS) do
  local lease, ids = 'lease:' .. stream, request.acknowledged[stream]
  if ids and #ids > 0 then redis.call('XDEL', stream, unpack(ids)) end
  if redis.call('GET', lease) == request.token then redis.call('DEL', lease) end
  -- A writer that was woken while this lease was held did nothing, so its probes are looked for here.
  if redis.call('XLEN', stream) > 0 and redis.call('EXISTS', lease) == 0 then more = 1 end
end

for _, state in ipairs(request.states) do
  local cached = redis.call('HMGET', state.key, 'probed', 'revision')
  -- A writer that outlived its lease must not put back an older state.
  if tonumber(cached[1] or 0) <= tonumber(state.probed) then
    redis.call('HSET', state.key, 'probed', state.probed, 'revision', state.revision, 'track', state.track)
    if cached[2] ~= state.revision then
      redis.call('HDEL', state.key, 'links')
      if state.song ~= '' then
        redis.call('XADD', request.songs, 'MAXLEN', '~', request.most_songs, '*', state.song, state.plays)
        songs = 1
      end
    end
    -- A state that is already stale is deleted by this, and is not announced.
    redis.call('PEXPIREAT', state.key, state.stale_at)
    if cached[2] ~= state.revision and redis.call('EXISTS', state.key) == 1 then
      redis.call('PUBLISH', request.channel, state.heading .. state.track)
    end
  end
end

for _, song in ipairs(request.ended_songs) do
  redis.call('XADD', request.songs, 'MAXLEN', '~', request.most_songs, '*', song, 1)
  songs = 1
end
return { more, songs }
