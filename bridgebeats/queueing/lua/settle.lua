-- Stores outcomes and recovers abandoned entries. An entry leaves its stream in the same step as its
-- successor is written, and only if it is still pending, so a repeated or late outcome changes nothing.

local MOST_CRASHES = 5
local MOST_ARGUMENTS = 1000
local MOST_DEAD = '100000'

allow_writes_when_full()

local function remove(stream, id)
  return redis.pcall('XACK', stream, GROUP, id) == 1 and redis.call('XDEL', stream, id) == 1
end

-- Returns the entry, and the stream that it belongs to.
local function take_out(stream, id)
  local found = redis.call('XRANGE', stream, id, id)[1]
  if not (found and remove(stream, id)) then return nil end
  local entry = to_map(found[2])
  local home = entry.home or stream
  entry.enqueuedAt, entry.home = whole(enqueued_at(id, entry)), nil
  return entry, home
end

local function increment(entry, counter)
  local times = (tonumber(entry[counter] or '') or 0) + 1
  entry[counter] = whole(times)
  count(counter)
  return times
end

-- A `once` entry is dropped if an equal one waits. Otherwise periodic tasks would pile up in an outage.
local function move(stream, entry, delay, id)
  if entry.once and redis.call('SADD', prefix .. 'once', entry.once) == 0 then return end
  if delay > 0 then add_later(stream, entry, now + delay, id) else add(stream, entry, true) end
end

local function dead_letter(stream, entry, reason)
  entry.stream, entry.reason = stream, reason
  append(prefix .. 'dlq', entry)
  redis.call('XTRIM', prefix .. 'dlq', 'MAXLEN', '~', MOST_DEAD)
  count('dead')
end

-- Adds each caller's values to the hour's spending or, with a sign of -1, takes them off.
local function spend(hour, by_caller, sign)
  for caller, values in pairs(by_caller) do
    redis.call('HINCRBY', prefix .. 'spent', hour, whole(sign * values))
    redis.call('HINCRBY', prefix .. 'spent', hour .. ':' .. caller, whole(sign * values))
  end
end

-- Gives back what a delivery that made no call took, unless a later call has been paced after it.
local function refund(receipt)
  for bucket, times in pairs(receipt.pace) do
    local before, after = unpack(times)
    if redis.call('HGET', prefix .. 'pace', bucket) == after then redis.call('HSET', prefix .. 'pace', bucket, before) end
  end
  spend(receipt.hour, receipt.spent, -1)
  if receipt.counter and redis.call('EXISTS', receipt.counter) == 1 then redis.call('DECR', receipt.counter) end
  count('calls', -1)
  count('values', -receipt.values)
end

for stream, ids in pairs(request.done) do
  for first = 1, #ids, MOST_ARGUMENTS do
    local last = math.min(#ids, first + MOST_ARGUMENTS - 1)
    redis.pcall('XACK', stream, GROUP, unpack(ids, first, last))
    count('done', redis.call('XDEL', stream, unpack(ids, first, last)))
  end
end

for _, outcome in ipairs(request.outcomes) do
  if outcome.action == 'answered' then
    redis.call('DEL', prefix .. 'streak')
    redis.call('HDEL', prefix .. 'strikes', outcome.stream, 'outage')
    redis.call('HDEL', prefix .. 'cooldowns', outcome.stream)
  elseif outcome.action == 'refund' then
    refund(cjson.decode(outcome.receipt))
  else
    local entry, home = take_out(outcome.stream, outcome.id)
    if entry and outcome.action == 'dead_letter' then
      dead_letter(home, entry, outcome.reason)
    elseif entry then
      if outcome.counter then increment(entry, outcome.counter) end
      move(outcome.to and in_lane(describe(home), outcome.to) or home, entry, outcome.delay, outcome.id)
    end
  end
end

-- After a second crash an entry comes back alone and a second apart from the others, so that the
-- one which kills workers does not take its neighbours to the dead letters with it.
local isolated = 0
local function recover(leased_in, id)
  local entry, stream = take_out(leased_in, id)
  if not entry then return end
  local crashes = increment(entry, 'crashes')
  if crashes >= MOST_CRASHES then
    dead_letter(stream, entry, 'its worker died ' .. whole(crashes) .. ' times while running it')
  elseif crashes == 1 then
    move(stream, entry, 0, id)
  else
    move(prefix .. describe(stream), entry, isolated * 1000, id)
    isolated = isolated + 1
  end
end

local function reclaim(stream)
  local _, running = stream_depth(stream)
  if running == 0 then return end
  local cursor = '0-0'
  repeat
    local page = redis.call('XAUTOCLAIM', stream, GROUP, CONSUMER, whole(request.reclaim_after), cursor)
    cursor = page[1]
    for _, found in ipairs(page[2]) do recover(stream, found[1]) end
  until cursor == '0-0'
end

if request.reclaim_after then
  for _, lane in ipairs({'interactive', 'background', 'bulk'}) do reclaim(prefix .. lane) end
  for _, stream in ipairs(redis.call('SMEMBERS', prefix .. 'batches')) do reclaim(stream) end
end
