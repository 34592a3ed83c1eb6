-- Returns the epoch, starting a new one if Redis was wiped or is no longer the run request.server.

local epoch = tonumber(redis.call('GET', 'queue:epoch') or 0)
if epoch == 0 or redis.call('GET', 'queue:server') ~= request.server then
  allow_writes_when_full()
  epoch = math.max(epoch + 1, math.floor(now))
  redis.call('MSET', 'queue:epoch', whole(epoch), 'queue:server', request.server)
end
return epoch
