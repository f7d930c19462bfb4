-- Argo CD health for an Application that is a resource of another one.

local spec = obj.spec or {}
local status = obj.status or {}
local health = status.health or {}
local sync = status.sync or {}
local operation = status.operationState or {}
local isSynced = sync.status == "Synced"

local function find(conditionType)
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == conditionType then
      return { status = "Degraded", message = condition.message or condition.type }
    end
  end
  return nil
end

-- Argo CD leaves empty fields out of its copy of the spec, so an empty value equals a missing one.
local function isSame(a, b)
  if type(a) ~= "table" and type(b) ~= "table" then
    local isEmpty = { [false] = true, [""] = true, [0] = true }
    return a == b or (isEmpty[a or false] and isEmpty[b or false]) == true
  end
  local left, right = a or {}, b or {}
  if type(left) ~= type(right) then
    return false
  end
  for key, value in pairs(left) do
    if not isSame(value, right[key]) then
      return false
    end
  end
  for key, value in pairs(right) do
    if left[key] == nil and not isSame(nil, value) then
      return false
    end
  end
  return true
end

local function isComparedWithSpec()
  local compared = sync.comparedTo or {}
  if not isSame((spec.destination or {}).namespace, (compared.destination or {}).namespace) then
    return false
  end
  if #(spec.sources or {}) > 0 then
    return isSame(spec.sources, compared.sources)
  end
  return spec.sourceHydrator ~= nil or isSame(spec.source, compared.source)
end

-- Between two waves a child looks healthy, because objects that are not applied yet do not count.
-- While it retries it may look degraded, which would fail the parent before the child has given up.
if obj.operation ~= nil or operation.phase == "Running" or operation.phase == "Terminating" then
  return { status = "Progressing", message = operation.message or "Syncing" }
end

-- An invalid spec is never compared.
if find("InvalidSpecError") then
  return find("InvalidSpecError")
end

-- Until then, the status describes the release before a promotion, or the objects before a sync.
if not isComparedWithSpec() or (status.reconciledAt or "") < (operation.finishedAt or "") then
  return { status = "Progressing", message = "Waiting for Argo CD to compare this version of the application" }
end

if find("ComparisonError") then
  return find("ComparisonError")
end

if not isSynced and (operation.phase == "Failed" or operation.phase == "Error") then
  return { status = "Degraded", message = operation.message or "The sync failed" }
end

-- A child that is synced by hand must not hold its parent for being out of sync.
local automated = (spec.syncPolicy or {}).automated
if not isSynced and automated ~= nil and automated.enabled ~= false and health.status ~= "Degraded" then
  return { status = "Progressing", message = "Waiting for the automated sync" }
end

if health.status == nil or health.status == "Missing" or health.status == "Unknown" then
  return { status = "Progressing", message = health.message or "Waiting for the first sync" }
end
return { status = health.status, message = health.message or "" }
