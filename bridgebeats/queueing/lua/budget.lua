-- Works out how much of the daily budget each caller may still spend. Needs request.limits.
--
-- A caller that limits.shares names is a feed, with that part of the budget. Every other caller is an owner
-- of jobs, and the owners share the rest. An idle feed's share is lent, except for a part to start with.
-- Jobs borrow all at once. Feeds run all day, so they borrow by the hour, and never from jobs.

local HOUR = 3600000
local KEPT_FOR_IDLE_FEED = 0.2 -- of its share
local KEPT_FOR_NEW_OWNERS = 0.08 -- of the jobs' share

local limits = request.limits
local hour = math.floor(now / HOUR)

local function zeros()
  return setmetatable({}, {__index = function() return 0 end})
end

local budget_left, jobs_share = limits.budget, limits.budget
local feed_shares, spent_by, spent_this_hour, busy = {}, zeros(), zeros(), {}

-- An owner is busy while it has work waiting. So is a feed, and for at least an hour after it last asked.
if limits.budget > 0 then
  for feed, part in pairs(limits.shares) do
    feed_shares[feed] = math.floor(limits.budget * part)
    jobs_share = jobs_share - feed_shares[feed]
  end
  for field, amount in pairs(to_map(redis.call('HGETALL', prefix .. 'spent'))) do
    local spent_in, colon, caller = string.match(field, '^(%d+)(:?)(.*)$')
    local age = hour - tonumber(spent_in)
    if age <= 24 and colon == '' then
      budget_left = budget_left - tonumber(amount)
    elseif age <= 24 then
      spent_by[caller] = spent_by[caller] + tonumber(amount)
      if age == 0 then spent_this_hour[caller] = tonumber(amount) end
      if age <= 1 and feed_shares[caller] then busy[caller] = true end
    end
  end
  for _, line in ipairs(redis.call('HKEYS', prefix .. 'lines')) do
    local lane, caller = string.match(line, '^([^\1]*)\1([^\1]*)')
    if lane ~= 'interactive' then busy[caller] = true end
  end
end

local for_new_owners = math.floor(jobs_share * KEPT_FOR_NEW_OWNERS)

local function note_spending(caller)
  budget_left = budget_left - 1
  spent_by[caller] = spent_by[caller] + 1
  spent_this_hour[caller] = spent_this_hour[caller] + 1
end

-- What a feed has yet to spend of the part that is kept for it to start with.
local function to_start(feed)
  return math.max(0, math.floor(feed_shares[feed] * KEPT_FOR_IDLE_FEED) - spent_by[feed])
end

-- What is left for jobs, or for one feed, once the other feeds can start; and what is left to borrow.
local function left_beside_feeds(except)
  local at_most, spare = budget_left, budget_left
  for feed, share in pairs(feed_shares) do
    if feed ~= except then
      local unspent = math.max(0, share - spent_by[feed])
      at_most = at_most - to_start(feed)
      spare = spare - (busy[feed] and unspent or math.min(unspent, math.floor(share * KEPT_FOR_IDLE_FEED)))
    end
  end
  return at_most, spare
end

local function jobs_unspent()
  local unspent = jobs_share - (limits.budget - budget_left)
  for feed in pairs(feed_shares) do unspent = unspent + spent_by[feed] end
  return math.max(0, unspent)
end

local function feed_allowance(feed)
  local at_most, spare = left_beside_feeds(feed)
  local this_hour = math.floor((limits.budget - jobs_share) / 24) - spent_this_hour[feed]
  local borrowed = math.min(spare - jobs_unspent(), this_hour)
  local wanted = math.max(feed_shares[feed] - spent_by[feed], borrowed)
  return math.max(math.min(at_most, to_start(feed)), math.min(at_most - for_new_owners, wanted))
end

-- Busy owners are brought level with each other. One that has spent little may also use up to half of
-- what remains for new owners.
local function owner_allowance(owner)
  local at_most, spare = left_beside_feeds()
  local for_jobs = math.min(at_most, math.max(jobs_unspent(), spare))
  local shared, spent = for_jobs - for_new_owners, spent_by[owner]
  local owners, together = 1, shared + spent
  for other in pairs(busy) do
    if other ~= owner and not feed_shares[other] then owners, together = owners + 1, together + spent_by[other] end
  end
  local as_newcomer = math.min(for_new_owners - spent, math.ceil((at_most - spent) / 2))
  return math.max(as_newcomer, math.min(shared, math.ceil(together / owners) - spent))
end

local function allowance(caller)
  if limits.budget == 0 then return math.huge end
  return math.max(0, feed_shares[caller] and feed_allowance(caller) or owner_allowance(caller))
end
