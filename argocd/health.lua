-- Argo CD health for every EC2 and WAFv2 kind that ackord manages, and for FieldExports.
-- Scripts in argocd-cm get no string or math library, so this one uses neither.

local os = require("os")
local status = obj.status or {}
local memory = status.ackord or {}
local generation = obj.metadata.generation

local function find(conditionType)
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == conditionType then
      return condition
    end
  end
  return {}
end

-- Timestamps compare as text. Argo CD ignores the "!" when it is given a time, so the fields are taken in UTC first.
local function isOlder(timestamp, minutes)
  local fields = os.date("!*t")
  fields.min = fields.min - minutes
  fields.isdst = nil
  return timestamp ~= nil and timestamp < os.date("%Y-%m-%dT%H:%M:%SZ", os.time(fields))
end

local function keptDrift()
  local kept = memory.keptDrift
  if kept == nil then
    -- Argo CD looks again when the annotation is set, but not when the controller answers a moment later.
    local asked = (obj.metadata.annotations or {})["ackord/keep-drift-until"]
    local isUnanswered = asked ~= nil and memory.keepWindow == nil and not isOlder(asked, 0)
    return isUnanswered and "Asked to keep changes made by hand until " .. asked .. ". Refresh to see ackord's answer." or nil
  end
  local lead = "Changes made by hand stay until " .. kept["until"]
  if kept.changes == nil then
    return lead .. "."
  end
  return lead .. ": " .. table.concat(kept.changes, ", ") .. ". To keep them, replace these fields in Git:\n" .. (kept.yaml or "")
end

local function report(health, message)
  local lines = {}
  local function add(line)
    if line ~= nil and line ~= "" then
      table.insert(lines, line)
    end
  end
  add(message)
  -- It says so when the controller's limit keeps changes for less time than was asked.
  add(memory.keepWindow and find("ACK.Advisory").message)
  add(keptDrift())
  -- A plugin has no other way to show a warning in Argo CD.
  add((obj.metadata.annotations or {})["render.ackord/warnings"])
  return { status = health, message = table.concat(lines, "\n") }
end

local function textOf(condition, fallback)
  for _, text in ipairs({ condition.message or "", condition.reason or "" }) do
    if text ~= "" then
      return text
    end
  end
  return fallback
end

local function lastWrite()
  local latest
  for _, entry in ipairs(obj.metadata.managedFields or {}) do
    if entry.time ~= nil and (latest == nil or entry.time > latest) then
      latest = entry.time
    end
  end
  return latest
end

local isSeen = generation ~= nil and status.observedGeneration == generation
if obj.kind == "FieldExport" then
  -- Its CRD is shared with ACK and has no observedGeneration.
  isSeen = find("Observed").message == tostring(generation)
  local group = (((obj.spec or {}).from or {}).resource or {}).group
  if not isSeen and group ~= "ec2.services.k8s.aws" and group ~= "wafv2.services.k8s.aws" then
    return report("Healthy", "Left to the controller of its source")
  end
end

-- The label counts only until a controller has answered, as it may name no shard.
local shard = memory.shard or (obj.kind ~= "FieldExport" and status.conditions == nil and (obj.metadata.labels or {})["ackord/shard"])
local controller = shard and "its controller, shard " .. shard .. "," or "its controller"

if memory.handedOverAt ~= nil then
  local taker = "shard " .. (memory.shard or "default")
  if isOlder(memory.handedOverAt, 10) then
    return report("Degraded", "This object was handed to " .. taker .. ", which has not reported on it in 10m. Start that shard, or label the object for another.")
  end
  return report("Progressing", "Waiting for " .. taker .. " to take this object over")
end

-- Conditions from another generation would let a wave pass on an old success, or fail a fix on an old error.
-- Argo CD starts no sync while one waits, so the wait must end even if no controller is there to end it.
if not isSeen then
  if isOlder(lastWrite(), 10) then
    return report("Degraded", "ackord has not seen this version of the object in 10m. Check that " .. controller .. " runs, and watches this object.")
  end
  return report("Progressing", "Waiting for ackord to see this version of the object")
end

local ready = find("Ready")
local synced = find("ACK.ResourceSynced")
local isPaused = ready.status == "False" and ready.reason == "Paused"

-- Waiting cannot help an object that is paused with nothing left to apply, or an export that needs a later wave.
if (isPaused and memory.syncedGeneration == generation) or find("Deferred").status == "True" then
  return report("Healthy", textOf(ready, ""))
end

for _, conditionType in ipairs({ "Stalled", "ACK.Terminal" }) do
  local condition = find(conditionType)
  if condition.status == "True" then
    return report("Degraded", textOf(condition, "Needs attention"))
  end
end

if synced.status == "True" and ready.status == "True" then
  return report("Healthy", synced.message or "")
end

local wait = textOf(ready.status == "False" and ready or synced, "Waiting for AWS to match the spec")
if isOlder(memory.waitingUntil or find("Deadline").message, 5) then
  return report("Degraded", "The progress deadline has passed with no word from ackord. Check that " .. controller .. " runs. Its last report: " .. wait)
end
return report(isPaused and "Suspended" or "Progressing", wait)
