-- Shared by every script. ARGV[1] is a JSON request that names one queue. Times are Unix milliseconds.
--
-- queue:{queue}:{lane}                          stream of entries
-- queue:{queue}:{lane}:{operation}:{partition}  batch stream
-- {stream}|line            sorted set, in the order of its members' bytes: the entries that wait for a turn
-- {stream}|ages            sorted set: the ticket of each of those -> its enqueuedAt
-- queue:{queue}:lines      hash: lane, caller and part -> how many of their entries are in lines
-- queue:{queue}:turns      hash: lane -> the caller served last; lane and caller -> the part; the last ticket
-- queue:{queue}:calls:{caller}:{part}  how many background calls have been made in that part's turns
-- queue:{queue}:dlq        stream of dead entries, on their way to SQL
-- queue:{queue}:delayed    sorted set: entry -> when it joins its stream
-- queue:{queue}:batches    set of batch streams
-- queue:{queue}:due        set of batch streams that may leave before they are full
-- queue:{queue}:oldest     sorted set: batch stream, or stream + "|follow-up" -> oldest enqueuedAt
-- queue:{queue}:once       set of the `once` names that are waiting
-- queue:{queue}:pace       hash: "any" or "bulk" -> when that bucket is full; "clock" -> a recent time;
--                          "outside" -> when a call outside the queue may next go before those in it
-- queue:{queue}:pauses     hash: operation or "*" -> pause, as JSON
-- queue:{queue}:cooldowns  hash: batch stream -> end of its cooldown
-- queue:{queue}:strikes    hash: batch stream or "outage" -> failures since the last success
-- queue:{queue}:streak     set of the calls that have failed since the last success
-- queue:{queue}:singly     hash: operation -> when to try batches again
-- queue:{queue}:spent      hash: hour, or hour + ":" + caller -> values asked for
-- queue:{queue}:counts     hash of running totals
--
-- An entry has `message` and `enqueuedAt`, and may have `operation`, `value`, `followUp`, `caller`, `part`,
-- `began`, `once`, and the separate counts `failures`, `waits` and `crashes`.
--
-- A plain message waits in its stream. An entry with an operation waits in the stream's line, and enters a
-- stream only when it is claimed. If that is another lane's stream, it has its own as `home`. A member of a
-- line is the caller, part, rank, ticket and entry, with the byte 1 between them.

local request = cjson.decode(ARGV[1])
local prefix = 'queue:' .. request.queue .. ':'
local GROUP, CONSUMER = 'workers', 'worker'
local TURN_LEAD = 50 -- how early a call outside the queue may take its slot, so that it gets one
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

-- The stream of the same operation and partition in another lane.
local function in_lane(lane, stream)
  return prefix .. lane .. string.match(stream, '^[^:]+(.*)$', #prefix + 1)
end

-- Uses the time in the entry's id if its own timestamp is unreadable or later than that.
local function enqueued_at(id, entry)
  local added = tonumber(string.match(id, '^%d+'))
  local stamp = tonumber(entry.enqueuedAt or '')
  return (stamp and stamp > 0 and stamp < added) and stamp or added
end

-- An entry's caller and part, and what the members that have them start with.
local function line_of(entry)
  local caller, part = string.gsub(entry.caller or '', '%c', ''), (string.gsub(entry.part or '', '%c', ''))
  return caller, part, caller .. '\1' .. part .. '\1'
end

local function rank_of(entry)
  return string.format('%015.0f', tonumber(entry.began or '') or tonumber(entry.enqueuedAt))
end

local function ticket_in(member)
  return string.match(member, '^[^\1]*\1[^\1]*\1[^\1]*\1([^\1]*)\1')
end

local function entry_in(member)
  return cjson.decode(string.match(member, '^[^\1]*\1[^\1]*\1[^\1]*\1[^\1]*\1(.*)$'))
end

local function count_in_line(stream, entry, change)
  local caller, part = line_of(entry)
  local field = describe(stream) .. '\1' .. caller .. '\1' .. part
  if redis.call('HINCRBY', prefix .. 'lines', field, change) <= 0 then redis.call('HDEL', prefix .. 'lines', field) end
end

local function join_line(stream, entry)
  local ticket = string.format('%015.0f', redis.call('HINCRBY', prefix .. 'turns', 'ticket', 1))
  local _, _, start = line_of(entry)
  redis.call('ZADD', stream .. '|line', 0, start .. rank_of(entry) .. '\1' .. ticket .. '\1' .. cjson.encode(entry))
  redis.call('ZADD', stream .. '|ages', entry.enqueuedAt, ticket)
  count_in_line(stream, entry, 1)
end

local function leave_line(stream, member)
  local entry = entry_in(member)
  redis.call('ZREM', stream .. '|line', member)
  redis.call('ZREM', stream .. '|ages', ticket_in(member))
  count_in_line(stream, entry, -1)
  return entry
end

local function has_lines()
  return redis.call('EXISTS', prefix .. 'lines') == 1
end

local function lined_up(stream)
  return redis.call('ZCARD', stream .. '|line')
end

-- When the entry that has waited longest was enqueued.
local function oldest(stream)
  local last_running = redis.pcall('XPENDING', stream, GROUP)[3]
  local head = redis.call('XRANGE', stream, last_running and '(' .. last_running or '-', '+', 'COUNT', '1')[1]
  local in_stream = head and enqueued_at(head[1], to_map(head[2]))
  local in_line = tonumber(redis.call('ZRANGE', stream .. '|ages', 0, 0, 'WITHSCORES')[2] or '')
  return in_stream and in_line and math.min(in_stream, in_line) or in_stream or in_line
end

-- The entries that wait in the stream itself, and those being worked on. A lost group is made again.
local function stream_depth(stream)
  local length = redis.call('XLEN', stream)
  if length == 0 then return 0, 0 end
  local running = redis.pcall('XPENDING', stream, GROUP)[1]
  if not running then
    redis.call('XGROUP', 'CREATE', stream, GROUP, '0')
    running = 0
  end
  return math.max(0, length - running), running
end

-- The same with its line.
local function depth(stream)
  local waiting, running = stream_depth(stream)
  return waiting + lined_up(stream), running
end

-- All the entries that wait, run or are delayed.
local function size()
  local total = redis.call('ZCARD', prefix .. 'delayed')
  for _, lane in ipairs({'interactive', 'background', 'bulk'}) do total = total + redis.call('XLEN', prefix .. lane) end
  for _, stream in ipairs(redis.call('SMEMBERS', prefix .. 'batches')) do total = total + redis.call('XLEN', stream) end
  for _, lined in ipairs(redis.call('HVALS', prefix .. 'lines')) do total = total + tonumber(lined) end
  return total
end

-- An entry that comes back has had its linger, so its batch is due at once.
local function add(stream, entry, returning)
  local _, operation = describe(stream)
  if operation or entry.operation then join_line(stream, entry) else append(stream, entry) end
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
