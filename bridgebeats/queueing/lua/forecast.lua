-- Follows turns.lua. For each of request.entries, which are interactive, returns the milliseconds until its
-- call if no more work comes; 0 if it is not waiting. Where it cannot tell, it gives the earlier time.

local LANE = 'interactive'
local limits = request.limits
local singly = to_map(redis.call('HGETALL', prefix .. 'singly'))

local sizes = {[prefix .. LANE] = 1}
for _, stream in ipairs(redis.call('SMEMBERS', prefix .. 'batches')) do
  local lane, operation = describe(stream)
  if lane == LANE then sizes[stream] = singly[operation] and 1 or limits.sizes[operation] or 1 end
end

local function between(stream, from, to)
  return redis.call('ZLEXCOUNT', stream .. '|line', '[' .. from, '(' .. to)
end

-- The calls that the members in a range need. A batch that is not full may be shared, so it counts as none.
local function calls_for(from, to)
  local calls = 0
  for stream, size in pairs(sizes) do calls = calls + math.floor(between(stream, from, to) / size) end
  return calls
end

-- By caller, and by caller and part.
local calls_of_caller, calls_of_part = {}, {}
for _, line in ipairs(redis.call('HKEYS', prefix .. 'lines')) do
  local lane, caller, part = string.match(line, '^([^\1]*)\1([^\1]*)\1(.*)$')
  if lane == LANE then
    local calls = calls_for(caller .. '\1' .. part .. '\1', caller .. '\1' .. part .. '\2')
    calls_of_caller[caller] = (calls_of_caller[caller] or 0) + calls
    calls_of_part[caller] = calls_of_part[caller] or {}
    calls_of_part[caller][part] = calls
  end
end

-- The calls that go before ours, when `ahead` of our own do and the others take their turns in between.
local function with_turns(ahead, ours, calls_by_name, last)
  local function is_earlier(name)
    local passed, ours_passed = last and not sorts_before(last, name), last and not sorts_before(last, ours)
    if passed == ours_passed then return sorts_before(name, ours) end
    return ours_passed
  end
  local total = ahead
  for name, calls in pairs(calls_by_name) do
    if name ~= ours then total = total + math.min(calls, ahead + (is_earlier(name) and 1 or 0)) end
  end
  return total
end

local last = last_served()
local paced = tonumber(redis.call('HGET', prefix .. 'pace', 'any') or 0)
local waits = {}
for i, work in ipairs(request.entries) do
  local stream, caller, part, start = work.stream, line_of(work.fields)
  local place = start .. rank_of(work.fields)
  waits[i] = 0
  if sizes[stream] and between(stream, place, place .. '\2') > 0 then
    local calls = 0
    if sizes[stream] == 1 or redis.call('ZCARD', stream .. '|line') > sizes[stream] then
      calls = with_turns(calls_for(start, place), part, calls_of_part[caller], last[LANE .. '\1' .. caller])
      calls = with_turns(calls, caller, calls_of_caller, last[LANE])
    end
    waits[i] = math.max(0, math.floor(math.max(0, paced - now) + (calls + 1 - limits.burst) * limits.interval))
  end
end
return waits
