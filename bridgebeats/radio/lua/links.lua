-- Adds links to cached stations that are still on the same play, and publishes those that are new.
-- KEYS: the stations. ARGV: the channel, then for each station its revision, a heading and the links.

for i, station in ipairs(KEYS) do
  local revision, heading, links = ARGV[3 * i - 1], ARGV[3 * i], ARGV[3 * i + 1]
  local cached = redis.call('HMGET', station, 'revision', 'links')
  if cached[1] == revision and cached[2] ~= links then
    redis.call('HSET', station, 'links', links)
    redis.call('PUBLISH', ARGV[1], heading .. links)
  end
end
