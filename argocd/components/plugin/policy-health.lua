-- Argo CD health for the SecurityGroupPolicies whose ids ackord fills in.

local os = require("os")
local annotations = obj.metadata.annotations or {}
local asked = annotations["ackord/security-groups"]
if asked == nil then
  return { status = "Healthy", message = "" }
end

-- The controller builds the same text in controller/pod-groups/filler.ts.
local ids = ((obj.spec or {}).securityGroups or {}).groupIds or {}
local isSeen = annotations["ackord/policy-version"] == asked .. " = " .. table.concat(ids, ",")
local outcome = isSeen and annotations["ackord/policy-outcome"]
local message = isSeen and annotations["ackord/policy-message"]
  or "Waiting for ackord to fill in the ids. Its controller needs --enable-security-group-policies, and list, watch and patch on this policy."

local warnings = annotations["render.ackord/warnings"]
if warnings ~= nil then
  message = message .. "\n" .. warnings
end
if outcome == "Filled" then
  return { status = "Healthy", message = message }
end
if outcome == "Stalled" then
  return { status = "Degraded", message = message }
end

-- Argo CD starts no sync while one waits, so the wait must end even if no controller is there to end it.
local lastWrite = obj.metadata.creationTimestamp
for _, entry in ipairs(obj.metadata.managedFields or {}) do
  if entry.time ~= nil and (lastWrite == nil or entry.time > lastWrite) then
    lastWrite = entry.time
  end
end
-- Timestamps compare as text. Argo CD ignores the "!" when it is given a time, so the fields are taken in UTC first.
local fields = os.date("!*t")
fields.min = fields.min - 10
fields.isdst = nil
if lastWrite ~= nil and lastWrite < os.date("%Y-%m-%dT%H:%M:%SZ", os.time(fields)) then
  return { status = "Degraded", message = "No progress in 10m. " .. message }
end
return { status = "Progressing", message = message }
