-- Counts the entries that wait, run or are delayed: in one step, since they move between those.

local size = redis.call('ZCARD', prefix .. 'delayed')
for _, lane in ipairs({'interactive', 'background', 'bulk'}) do size = size + redis.call('XLEN', prefix .. lane) end
for _, stream in ipairs(redis.call('SMEMBERS', prefix .. 'batches')) do size = size + redis.call('XLEN', stream) end
return size
