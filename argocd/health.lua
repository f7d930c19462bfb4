-- Argo CD health for every EC2 and WAFv2 kind that ackord manages.
-- Scripts in argocd-cm get no string or math library, so this one uses neither.

local status = obj.status or {}

local function find(conditionType)
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == conditionType then
      return condition
    end
  end
  return {}
end

local function report(health, condition, fallback)
  for _, text in ipairs({ condition.message or "", condition.reason or "" }) do
    if text ~= "" then
      return { status = health, message = text }
    end
  end
  return { status = health, message = fallback }
end

-- Conditions from another generation would let a wave pass on an old success, or fail a fix on an old error.
if status.observedGeneration == nil or status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for ackord to see this version of the object" }
end

local ready = find("Ready")
if ready.status == "False" and ready.reason == "Paused" then
  return report("Suspended", ready)
end

for _, conditionType in ipairs({ "Stalled", "ACK.Terminal" }) do
  local condition = find(conditionType)
  if condition.status == "True" then
    return report("Degraded", condition, "Needs attention")
  end
end

local synced = find("ACK.ResourceSynced")
if synced.status == "True" and ready.status == "True" then
  return { status = "Healthy", message = synced.message or "" }
end

return report("Progressing", ready.status == "False" and ready or synced, "Waiting for AWS to match the spec")
