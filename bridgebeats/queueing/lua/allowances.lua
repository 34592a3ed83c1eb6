-- Follows budget.lua. Returns {caller, allowance, ...} for request.newcomer, who stands for any owner
-- that has no work waiting and has spent nothing, and for every other caller.

local report = {request.newcomer, allowance(request.newcomer)}
for _, callers in ipairs({feed_shares, spent_by, busy}) do
  for caller in pairs(callers) do
    report[#report + 1] = caller
    report[#report + 1] = allowance(caller)
  end
end
return report
