-- Argo CD health for an Application that is a resource of another one.

local status = obj.status or {}
local health = status.health or {}
local operation = status.operationState or {}
local isSynced = (status.sync or {}).status == "Synced"

-- Between two waves a child looks healthy, because objects that are not applied yet do not count.
-- While it retries it may look degraded, which would fail the parent for good.
if obj.operation ~= nil or operation.phase == "Running" or operation.phase == "Terminating" then
  return { status = "Progressing", message = operation.message or "Syncing" }
end

for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "ComparisonError" or condition.type == "InvalidSpecError" then
    return { status = "Degraded", message = condition.message or condition.type }
  end
end

if not isSynced and (operation.phase == "Failed" or operation.phase == "Error") then
  return { status = "Degraded", message = operation.message or "The sync failed" }
end

-- A child that is synced by hand must not hold its parent for being out of sync.
local automated = ((obj.spec or {}).syncPolicy or {}).automated
if not isSynced and automated ~= nil and automated.enabled ~= false and health.status ~= "Degraded" then
  return { status = "Progressing", message = "Waiting for the automated sync" }
end

if health.status == nil or health.status == "Missing" or health.status == "Unknown" then
  return { status = "Progressing", message = health.message or "Waiting for the first sync" }
end
return { status = health.status, message = health.message or "" }
