-- Argo CD health for Ingresses. Scripts in argocd-cm get no string library, so this one uses none.

local os = require("os")
local annotations = obj.metadata.annotations or {}

-- This script replaces Argo CD's own check, so it gives every other Ingress the same answer.
if annotations["ackord/ingress-health"] ~= "true" then
  local addresses = ((obj.status or {}).loadBalancer or {}).ingress or {}
  return { status = #addresses > 0 and "Healthy" or "Progressing", message = "" }
end

-- An edit to an annotation leaves the generation alone, so the version spells out the annotations that count.
-- The controller builds the same text in controller/ingress/record.ts.
local lines = {}
for key, value in pairs(annotations) do
  local isAlb = key >= "alb.ingress.kubernetes.io/" and key < "alb.ingress.kubernetes.io0"
  if isAlb or key == "kubernetes.io/ingress.class" or key == "ackord/reconcile-at" then
    table.insert(lines, key .. "=" .. value)
  end
end
table.sort(lines)
table.insert(lines, 1, obj.metadata.uid .. " " .. obj.metadata.generation)

local isSeen = annotations["ackord/ingress-version"] == table.concat(lines, "\n")
local outcome = isSeen and annotations["ackord/ingress-outcome"] or "Pending"
local message = isSeen and (annotations["ackord/ingress-message"] or "")
  or "Waiting for ackord to see this version of the Ingress"
if outcome ~= "Pending" then
  return { status = outcome == "Deployed" and "Healthy" or "Degraded", message = message }
end

-- Argo CD starts no sync while one waits, so the wait must end even if no controller is there to end it. One that runs
-- writes to a pending Ingress every five minutes.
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
  return {
    status = "Degraded",
    message = "No word from ackord in 10m. Check that its controller runs, with --enable-ingress-health.",
  }
end
return { status = "Progressing", message = message }
