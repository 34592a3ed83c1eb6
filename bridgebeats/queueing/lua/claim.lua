-- Follows settle.lua, budget.lua and turns.lua. Claims one delivery for each lane order in request.orders, as
-- far as pauses, pace and budget allow. Returns {epoch, milliseconds to wait or -1, whether the queue is
-- empty, bulk depth, bulk age, whether a bulk batch is due, deliveries}. A delivery is {stream, receipt,
-- {{id, message, value, failures}, ...}}.

local PACE_SLACK = 20 -- a claim that comes this much late does not push the next one back
local CLOCK_TICK = 1000 -- how often the time is noted, and the least step back that counts as one
local MOST_MOVED = 500 -- entries promoted, lined up or set aside in one run
local MOST_REPEATS = 10 -- entries in a batch, as a multiple of its size
local CALLS_KEPT_FOR = 3 * 86400 -- seconds

local epoch = tonumber(redis.call('GET', 'queue:epoch') or 0)

local next_look
-- Whether a time is still to come. The earliest such time tells the consumer when to read again.
local function not_yet(time)
  if not time or time <= now then return false end
  next_look = math.min(next_look or time, time)
  return true
end

local function times(name)
  local map = to_map(redis.call('HGETALL', prefix .. name))
  for field, value in pairs(map) do
    map[field] = name == 'pauses' and cjson.decode(value)['until'] * 1000 or tonumber(value)
    if name ~= 'pace' and map[field] <= now then
      redis.call('HDEL', prefix .. name, field)
      map[field] = nil
    end
  end
  return map
end

-- The clock has gone back, so every stored time goes back with it and each wait keeps its length.
local function step_back(step)
  for _, name in ipairs({'pace', 'cooldowns', 'singly'}) do
    for field, time in pairs(times(name)) do redis.call('HSET', prefix .. name, field, whole(time - step)) end
  end
  for operation, stored in pairs(to_map(redis.call('HGETALL', prefix .. 'pauses'))) do
    local pause = cjson.decode(stored)
    pause['until'] = pause['until'] - step / 1000
    redis.call('HSET', prefix .. 'pauses', operation, cjson.encode(pause))
  end
  for _, member in ipairs(redis.call('ZRANGE', prefix .. 'delayed', 0, -1)) do
    redis.call('ZINCRBY', prefix .. 'delayed', whole(-step), member)
  end
  redis.call('SUNIONSTORE', prefix .. 'due', prefix .. 'batches')
end

local function promote()
  local delayed = prefix .. 'delayed'
  local first = tonumber(redis.call('ZRANGE', delayed, 0, 0, 'WITHSCORES')[2] or '')
  if not first or not_yet(first) then return end
  for _, member in ipairs(redis.call('ZRANGEBYSCORE', delayed, '-inf', whole(now), 'LIMIT', 0, MOST_MOVED)) do
    local held = cjson.decode(member)
    add(held.stream, held.entry, true)
    redis.call('ZREM', delayed, member)
  end
  first = tonumber(redis.call('ZRANGE', delayed, 0, 0, 'WITHSCORES')[2] or '')
  if first then not_yet(math.max(first, now + 1)) end
end

local pace = times('pace')
if math.abs(now - (pace.clock or 0)) > CLOCK_TICK then
  if (pace.clock or 0) > now then step_back(pace.clock - now) end
  redis.call('HSET', prefix .. 'pace', 'clock', whole(now))
  pace = times('pace')
end
promote()
local pauses, cooldowns, singly = times('pauses'), times('cooldowns'), times('singly')

-- Pace

-- A bucket of `burst` calls is kept as the time at which it will be full again.
local buckets = {any = {limits.interval, limits.burst}, bulk = {limits.bulk_interval, 1}}

local function must_wait(name)
  local interval, burst = unpack(buckets[name])
  if interval == 0 or not pace[name] then return false end
  if pace[name] > now + burst * interval + TURN_LEAD + 1 then -- emptier than empty: the pace has been raised
    pace[name] = now + burst * interval
    redis.call('HSET', prefix .. 'pace', name, whole(pace[name]))
  end
  return not_yet(pace[name] - (burst - 1) * interval)
end

-- Returns the receipt.
local function charge(lane, cost)
  count('calls')
  count('values', cost and cost.values or 1)
  if not cost and limits.interval == 0 then return '' end
  cost = cost or {values = 1, spent = {}}
  cost.hour, cost.pace = whole(hour), {}
  spend(cost.hour, cost.spent, 1)
  for name, bucket in pairs(buckets) do
    if bucket[1] > 0 and (name == 'any' or name == lane) then
      local before = (pace[name] or 0) > now - PACE_SLACK and pace[name] or now
      pace[name] = before + bucket[1]
      cost.pace[name] = {string.format('%.3f', before), string.format('%.3f', pace[name])}
      redis.call('HSET', prefix .. 'pace', name, cost.pace[name][2])
    end
  end
  if cost.counter then
    redis.call('INCR', cost.counter)
    redis.call('EXPIRE', cost.counter, CALLS_KEPT_FOR)
  end
  return cjson.encode(cost)
end

-- Reading a stream

local moved = 0

local unread = setmetatable({}, {__index = function(known, stream)
  known[stream] = stream_depth(stream)
  return known[stream]
end})

local function read(stream, most)
  local reply = redis.call('XREADGROUP', 'GROUP', GROUP, CONSUMER, 'COUNT', most, 'STREAMS', stream, '>')
  return reply and reply[1] and reply[1][2] or {}
end

local function delivered(id, entry)
  if entry.once then redis.call('SREM', prefix .. 'once', entry.once) end
  return {id, entry.message or '', entry.value or id, tonumber(entry.failures or '') or 0}
end

-- The next message that has no operation. Version 0.1.0 kept the others in the stream too; they join the line.
local function read_plain(stream)
  while unread[stream] > 0 and moved < MOST_MOVED do
    local found = read(stream, '1')[1]
    unread[stream] = found and unread[stream] - 1 or 0
    if found then
      local entry = to_map(found[2])
      if not (entry.operation or select(2, describe(stream))) then return delivered(found[1], entry) end
      add(stream, (take_out(stream, found[1])))
      moved = moved + 1
    end
  end
end

-- Taking from the lines

local batches = {interactive = {}, background = {}, bulk = {}}
for _, stream in ipairs(redis.call('SMEMBERS', prefix .. 'batches')) do
  local lane, operation = describe(stream)
  local size = singly[operation] and 1 or limits.sizes[operation] or 1
  table.insert(batches[lane], {stream = stream, operation = operation, size = size})
  read_plain(stream)
end

local function is_due(batch, lane)
  local stream, waiting = batch.stream, lined_up(batch.stream)
  return waiting > 0
    and unread[stream] == 0
    and (lane == 'interactive' or waiting >= batch.size or redis.call('SISMEMBER', prefix .. 'due', stream) == 1)
    and not not_yet(pauses[batch.operation])
    and not not_yet(cooldowns[stream])
end

local function may_spend(lane)
  return function(caller) return lane == 'interactive' or allowance(caller) > 0 end
end

local function after_flush(stream)
  local head = oldest(stream)
  for _, member in ipairs({stream, stream .. '|follow-up'}) do
    if head then
      redis.call('ZADD', prefix .. 'oldest', 'XX', 'GT', whole(head), member)
    else
      redis.call('ZREM', prefix .. 'oldest', member)
    end
  end
  if not head then redis.call('SREM', prefix .. 'due', stream) end
end

-- Adds entries from one stream's line to a call, a caller at a time, until the call has all its values.
local function fill(call, stream)
  local lane, operation = describe(stream)
  local cost, last = call.cost, last_served()
  while cost.values < call.size and #call.entries < call.size * MOST_REPEATS do
    local member, _, caller, part = next_in_turn({{stream = stream}}, lane, last, may_spend(lane))
    if not member then break end
    last[lane], last[lane .. '\1' .. caller] = caller, part
    local entry = leave_line(stream, member)
    entry.home = stream ~= call.stream and stream or nil
    call.entries[#call.entries + 1] = entry
    if not call.values[entry.value or member] then
      call.values[entry.value or member] = true
      cost.values = cost.values + 1
      if lane ~= 'interactive' then
        cost.spent[caller] = (cost.spent[caller] or 0) + 1
        note_spending(caller)
      end
    end
  end
  if operation then after_flush(stream) end
end

-- The source whose entry is next, with its caller and part. Entries of a paused operation are set aside.
local function choose(lane, own_is_open)
  local sources = {}
  if own_is_open and unread[prefix .. lane] == 0 then sources[1] = {stream = prefix .. lane, size = 1} end
  for _, batch in ipairs(batches[lane]) do
    if is_due(batch, lane) then sources[#sources + 1] = batch end
  end
  while moved < MOST_MOVED do
    local member, source, caller, part = next_in_turn(sources, lane, last_served(), may_spend(lane))
    local paused_until = member and pauses[entry_in(member).operation or '']
    if not paused_until then return source, caller, part end
    add_later(source.stream, leave_line(source.stream, member), paused_until, ticket_in(member))
    moved = moved + 1
  end
end

-- The entries of one call move into its stream, where they are leased. A person's call also takes what the
-- lower lanes have waiting for the same operation and partition.
local function take_turn(lane, own_is_open)
  local source, caller, part = choose(lane, own_is_open)
  if not source then return end
  local stream = source.stream
  local call = {stream = stream, size = source.size, entries = {}, values = {}, cost = {values = 0, spent = {}}}
  fill(call, stream)
  store_turn(lane, caller, part)
  for _, lower in ipairs(lane == 'interactive' and source.operation and {'background', 'bulk'} or {}) do
    if not cooldowns[in_lane(lower, stream)] then fill(call, in_lane(lower, stream)) end
  end
  if lane == 'background' and part ~= '' then call.cost.counter = prefix .. 'calls:' .. caller .. ':' .. part end
  for _, entry in ipairs(call.entries) do append(stream, entry) end
  stream_depth(stream) -- which makes the group
  local entries = {}
  for i, found in ipairs(read(stream, whole(#call.entries))) do entries[i] = delivered(found[1], call.entries[i]) end
  return {stream, charge(lane, call.cost), entries}
end

-- Choosing a lane

local lower_threads = request.lower_threads

local function serve(lane)
  if lane ~= 'interactive' and (lower_threads == 0 or (lane == 'bulk' and must_wait('bulk'))) then return end
  local stream, own_is_open = prefix .. lane, lane ~= 'bulk' or request.gate_open
  local plain = own_is_open and read_plain(stream)
  if plain then return {stream, charge(lane), {plain}} end
  if has_lines() then return take_turn(lane, own_is_open) end
end

local function dequeue(order)
  for _, lane in ipairs(order) do
    local delivery = serve(lane)
    if delivery then
      if lane ~= 'interactive' then lower_threads = lower_threads - 1 end
      return delivery
    end
  end
end

local deliveries = {}
if epoch == request.epoch and not not_yet(pauses['*']) then
  for _, order in ipairs(request.orders) do
    local delivery = not must_wait('any') and dequeue(order)
    if not delivery then break end
    deliveries[#deliveries + 1] = delivery
  end
end

local bulk = prefix .. 'bulk'
local bulk_depth = unread[bulk] + lined_up(bulk)
local bulk_batch_due = 0
for _, batch in ipairs(batches.bulk) do
  if is_due(batch, 'bulk') then bulk_batch_due = 1 end
end
commit()
return {
  epoch,
  next_look and math.ceil(next_look - now) or -1,
  #deliveries == 0 and size() == 0 and 1 or 0,
  bulk_depth,
  bulk_depth > 0 and math.floor(now - oldest(bulk)) or 0,
  bulk_batch_due,
  deliveries,
}
