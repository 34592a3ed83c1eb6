-- Shared by every script. ARGV[1] is a JSON request that names one queue. Times are Unix milliseconds.
--
-- queue:{queue}:{lane}                          stream of entries
-- queue:{queue}:{lane}:{operation}:{partition}  batch stream
-- queue:{queue}:dlq        stream of dead entries, on their way to SQL
-- queue:{queue}:delayed    sorted set: entry -> when it joins its stream
-- queue:{queue}:batches    set of batch streams
-- queue:{queue}:due        set of batch streams that may leave before they are full
-- queue:{queue}:oldest     sorted set: batch stream, or stream + "|follow-up" -> oldest enqueuedAt
-- queue:{queue}:once       set of the `once` names that are waiting
-- queue:{queue}:pace       hash: "any" or "bulk" -> earliest next call
-- queue:{queue}:pauses     hash: operation or "*" -> pause, as JSON
-- queue:{queue}:cooldowns  hash: batch stream -> end of its cooldown
-- queue:{queue}:strikes    hash: batch stream or "outage" -> failures since the last success
-- queue:{queue}:streak     set of the calls that have failed since the last success
-- queue:{queue}:singly     hash: operation -> when to try batches again
-- queue:{queue}:spent      hash: hour, or hour + ":discovered" -> values asked for
-- queue:{queue}:counts     hash of running totals
--
-- An entry has `message` and `enqueuedAt`, and may have `operation`, `value`, `followUp`,
-- `discovered`, `once`, and the separate counts `failures`, `waits` and `crashes`.

local request = cjson.decode(ARGV[1])
local prefix = 'queue:' .. request.queue .. ':'
local GROUP, CONSUMER = 'workers', 'worker'
local clock = redis.call('TIME')
local now = tonumber(clock[1]) * 1000 + tonumber(clock[2]) / 1000

-- A full Redis refuses a script's writes unless the script has already written, and it always allows DEL.
-- Scripts that drain the queues call this first.
local function allow_writes_when_full()
  redis.call('DEL', 'queue:nothing')
end

local function whole(number)
  return string.format('%.0f', number)
end

local function to_map(list)
  local map = {}
  for i = 1, #list, 2 do map[list[i]] = list[i + 1] end
  return map
end

local function append(stream, entry)
  local command = {'XADD', stream, '*'}
  for field, value in pairs(entry) do
    command[#command + 1] = field
    command[#command + 1] = value
  end
  redis.call(unpack(command))
end

local totals = {}
local function count(name, amount)
  totals[name] = (totals[name] or 0) + (amount or 1)
end

local must_wake = false

-- Every script that counts or adds something ends with this.
local function commit()
  for name, amount in pairs(totals) do redis.call('HINCRBY', prefix .. 'counts', name, whole(amount)) end
  if must_wake then redis.call('XADD', 'queue:wake', 'MAXLEN', '~', '100', '*', 'queue', request.queue) end
end

-- A stream's lane and, if it is a batch stream, its operation.
local function describe(stream)
  local lane, operation = string.match(string.sub(stream, #prefix + 1), '^([^:]+):?([^:]*)')
  return lane, operation ~= '' and operation or nil
end

-- Uses the time in the entry's id if its own timestamp is unreadable or later than that.
local function enqueued_at(id, entry)
  local added = tonumber(string.match(id, '^%d+'))
  local stamp = tonumber(entry.enqueuedAt or '')
  return (stamp and stamp > 0 and stamp < added) and stamp or added
end

-- When the first entry that waits was enqueued.
local function oldest(stream)
  local last_running = redis.pcall('XPENDING', stream, GROUP)[3]
  local head = redis.call('XRANGE', stream, last_running and '(' .. last_running or '-', '+', 'COUNT', '1')[1]
  return head and enqueued_at(head[1], to_map(head[2]))
end

-- The entries that wait, and those being worked on. A lost group is made again from the start.
local function depth(stream)
  local length = redis.call('XLEN', stream)
  if length == 0 then return 0, 0 end
  local running = redis.pcall('XPENDING', stream, GROUP)[1]
  if not running then
    redis.call('XGROUP', 'CREATE', stream, GROUP, '0')
    running = 0
  end
  return math.max(0, length - running), running
end

-- All the entries that wait, run or are delayed.
local function size()
  local total = redis.call('ZCARD', prefix .. 'delayed')
  for _, lane in ipairs({'interactive', 'background', 'bulk'}) do total = total + redis.call('XLEN', prefix .. lane) end
  for _, stream in ipairs(redis.call('SMEMBERS', prefix .. 'batches')) do total = total + redis.call('XLEN', stream) end
  return total
end

-- An entry that comes back has had its linger, so its batch is due at once.
local function add(stream, entry, returning)
  append(stream, entry)
  local _, operation = describe(stream)
  if operation then
    redis.call('SADD', prefix .. 'batches', stream)
    local member = entry.followUp and stream .. '|follow-up' or stream
    redis.call('ZADD', prefix .. 'oldest', 'LT', whole(enqueued_at(whole(now), entry)), member)
    if returning then redis.call('SADD', prefix .. 'due', stream) end
  end
  must_wake = true
end

local function add_later(stream, entry, at, unique)
  local member = cjson.encode({stream = stream, entry = entry, unique = unique})
  redis.call('ZADD', prefix .. 'delayed', whole(at), member)
  must_wake = true
end
