-- Follows settle.lua. Claims one delivery for each lane order in request.orders, as far as pauses, pace
-- and budget allow. Returns {epoch, milliseconds to wait or -1, whether the queue is empty, bulk depth,
-- bulk age, whether a bulk batch is due, deliveries}. A delivery is {stream, receipt, {{id, message,
-- value, failures}, ...}}.

local HOUR = 3600000
local PACE_SLACK = 20 -- a claim that comes this much late does not push the next one back
local MOST_MOVED = 500 -- entries promoted or set aside in one run
local MOST_REPEATS = 10 -- entries in a batch, as a multiple of its size

local epoch = tonumber(redis.call('GET', 'queue:epoch') or 0)
local limits = request.limits
local hour = math.floor(now / HOUR)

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

local function promote()
  local delayed = prefix .. 'delayed'
  for _, member in ipairs(redis.call('ZRANGEBYSCORE', delayed, '-inf', whole(now), 'LIMIT', 0, MOST_MOVED)) do
    local held = cjson.decode(member)
    add(held.stream, held.entry, true)
    redis.call('ZREM', delayed, member)
  end
  local first = tonumber(redis.call('ZRANGE', delayed, 0, 0, 'WITHSCORES')[2] or '')
  if first then not_yet(math.max(first, now + 1)) end
end

promote()
local pauses, pace, cooldowns, singly = times('pauses'), times('pace'), times('cooldowns'), times('singly')

-- Budget

local left = {total = math.huge, discovered = math.huge}
if limits.budget > 0 then
  left = {total = limits.budget, discovered = math.floor(limits.budget / 2)}
  for field, amount in pairs(to_map(redis.call('HGETALL', prefix .. 'spent'))) do
    local spent_in, share = string.match(field, '^(%d+):?(.*)$')
    if tonumber(spent_in) >= hour - 24 then
      share = share == '' and 'total' or share
      left[share] = left[share] - tonumber(amount)
    end
  end
end

local function allowance(lane)
  if lane == 'interactive' then return math.huge end
  return lane == 'bulk' and math.min(left.total, left.discovered) or left.total
end

-- Choosing a stream

local waiting = setmetatable({}, {__index = function(known, stream)
  known[stream] = depth(stream)
  return known[stream]
end})

local batches = {interactive = {}, background = {}, bulk = {}}
for _, stream in ipairs(redis.call('SMEMBERS', prefix .. 'batches')) do
  local lane, operation = describe(stream)
  local size = singly[operation] and 1 or limits.sizes[operation] or 1
  table.insert(batches[lane], {stream = stream, operation = operation, size = size})
end

local function is_due(batch)
  local stream = batch.stream
  return waiting[stream] > 0
    and (waiting[stream] >= batch.size or redis.call('SISMEMBER', prefix .. 'due', stream) == 1)
    and not not_yet(pauses[batch.operation])
    and not not_yet(cooldowns[stream])
end

-- Of the lane's own stream and its due batches, the one that has waited longest.
local function choose(lane)
  local best
  if waiting[prefix .. lane] > 0 and (lane ~= 'bulk' or request.gate_open) then
    best = {stream = prefix .. lane, size = 1}
  end
  for _, batch in ipairs(batches[lane]) do
    if is_due(batch) and (not best or oldest(batch.stream) < oldest(best.stream)) then best = batch end
  end
  return best
end

-- Reading

local set_aside = 0

-- When an entry that cannot run now, although its lane can, should come back.
local function held_until(entry, lane)
  if lane ~= 'interactive' and entry.discovered and left.discovered <= 0 then return (hour + 1) * HOUR end
  return pauses[entry.operation or '']
end

local function after_flush(stream)
  local head = waiting[stream] > 0 and oldest(stream)
  for _, member in ipairs({stream, stream .. '|follow-up'}) do
    if head then
      redis.call('ZADD', prefix .. 'oldest', 'XX', 'GT', whole(head), member)
    else
      redis.call('ZREM', prefix .. 'oldest', member)
    end
  end
  if not head then redis.call('SREM', prefix .. 'due', stream) end
end

-- Entries for up to `size` distinct values, and what they cost.
local function read(source, lane)
  local stream, size = source.stream, math.min(source.size, allowance(lane))
  local entries, seen, cost = {}, {}, {values = 0, spent = 0, discovered = 0, hour = whole(hour), pace = {}}
  while cost.values < size and waiting[stream] > 0 and #entries < size * MOST_REPEATS and set_aside < MOST_MOVED do
    local reply = redis.call('XREADGROUP', 'GROUP', GROUP, CONSUMER, 'COUNT', whole(size - cost.values), 'STREAMS', stream, '>')
    local page = reply and reply[1] and reply[1][2] or {}
    waiting[stream] = #page > 0 and waiting[stream] - #page or 0
    for _, found in ipairs(page) do
      local id, entry = found[1], to_map(found[2])
      if entry.once then redis.call('SREM', prefix .. 'once', entry.once) end
      local held = held_until(entry, lane)
      if held then
        move(stream, take_out(stream, id), held - now, id)
        set_aside = set_aside + 1
      else
        entries[#entries + 1] = {id, entry.message or '', entry.value or id, tonumber(entry.failures or '') or 0}
        if not seen[entry.value or id] then
          seen[entry.value or id] = true
          cost.values = cost.values + 1
          if lane ~= 'interactive' and entry.operation then
            local discovered = entry.discovered and 1 or 0
            cost.spent, left.total = cost.spent + 1, left.total - 1
            cost.discovered, left.discovered = cost.discovered + discovered, left.discovered - discovered
          end
          cost.metered = cost.metered or entry.operation ~= nil
        end
      end
    end
  end
  if source.operation then after_flush(stream) end
  return entries, cost
end

local function charge(cost, lane)
  count('calls')
  count('values', cost.values)
  spend(cost.hour, cost.spent, cost.discovered)
  for name, interval in pairs({any = limits.interval, bulk = lane == 'bulk' and limits.bulk_interval or 0}) do
    if interval > 0 then
      local slot = (pace[name] or 0) > now - PACE_SLACK and pace[name] or now
      pace[name] = slot + interval
      cost.pace[name] = string.format('%.3f', pace[name])
      redis.call('HSET', prefix .. 'pace', name, cost.pace[name])
    end
  end
  return (cost.metered or limits.interval > 0) and cjson.encode(cost) or ''
end

local lower_threads = request.lower_threads

local function may_serve(lane)
  if lane == 'interactive' then return true end
  return lower_threads > 0 and allowance(lane) > 0 and not (lane == 'bulk' and not_yet(pace.bulk))
end

local function dequeue(order)
  for _, lane in ipairs(order) do
    local source = may_serve(lane) and choose(lane)
    if source then
      local entries, cost = read(source, lane)
      if #entries > 0 then
        if lane ~= 'interactive' then lower_threads = lower_threads - 1 end
        return {source.stream, charge(cost, lane), entries}
      end
    end
  end
end

local deliveries = {}
if epoch == request.epoch and not not_yet(pauses['*']) then
  for _, order in ipairs(request.orders) do
    local delivery = not (limits.interval > 0 and not_yet(pace.any)) and dequeue(order)
    if not delivery then break end
    deliveries[#deliveries + 1] = delivery
  end
end

local bulk = prefix .. 'bulk'
local bulk_batch_due = 0
for _, batch in ipairs(batches.bulk) do
  if is_due(batch) then bulk_batch_due = 1 end
end
commit()
return {
  epoch,
  next_look and math.ceil(next_look - now) or -1,
  #deliveries == 0 and size() == 0 and 1 or 0,
  waiting[bulk],
  waiting[bulk] > 0 and math.floor(now - oldest(bulk)) or 0,
  bulk_batch_due,
  deliveries,
}
