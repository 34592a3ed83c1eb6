-- Decides whose entry goes next. Within a lane the callers go round in the order of their names, and so do
-- the parts of one caller. Within a part, the work that began first goes first.

-- Byte by byte, as Redis sorts. Lua's own comparison follows the server's locale.
local function sorts_before(one, other)
  for i = 1, math.min(#one, #other) do
    local a, b = string.byte(one, i), string.byte(other, i)
    if a ~= b then return a < b end
  end
  return #one < #other
end

-- The first member in the lines of these sources that starts with `start` and is not before `from`.
local function first_member(sources, start, from)
  local best, best_source
  for _, source in ipairs(sources) do
    local line = source.stream .. '|line'
    local member = redis.call('ZRANGEBYLEX', line, '[' .. from, '(' .. start .. '\255', 'LIMIT', 0, 1)[1]
    if member and (not best or sorts_before(member, best)) then best, best_source = member, source end
  end
  return best, best_source
end

-- Of the names that come next after `start` in a member, the one that follows `last`. Returns that name,
-- its first member, and the member's source.
local function following(sources, start, last)
  local member, source
  if last then member, source = first_member(sources, start, start .. last .. '\2') end
  if not member then member, source = first_member(sources, start, start) end
  return member and string.match(member, '^[^\1]*', #start + 1), member, source
end

-- Who was served last: by lane the caller, and by lane and caller the part. Changes are not stored.
local function last_served()
  return setmetatable({}, {__index = function(known, field)
    known[field] = redis.call('HGET', prefix .. 'turns', field)
    return known[field]
  end})
end

-- The member whose turn it is, its source, its caller and its part. Callers that may not go are passed over.
local function next_in_turn(sources, lane, last, may_go)
  local first = following(sources, '', last[lane])
  local caller = first
  while caller and not may_go(caller) do
    caller = following(sources, '', caller)
    if caller == first then return end
  end
  if not caller then return end
  local part, member, source = following(sources, caller .. '\1', last[lane .. '\1' .. caller])
  return member, source, caller, part
end

local function store_turn(lane, caller, part)
  redis.call('HSET', prefix .. 'turns', lane, caller)
  if part ~= '' then
    redis.call('HSET', prefix .. 'turns', lane .. '\1' .. caller, part)
  else
    redis.call('HDEL', prefix .. 'turns', lane .. '\1' .. caller)
  end
end
