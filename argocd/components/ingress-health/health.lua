-- Argo CD health for Ingresses. Scripts in argocd-cm get no string library, so this one uses none.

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

if annotations["ackord/ingress-version"] ~= table.concat(lines, "\n") then
  return { status = "Progressing", message = "Waiting for ackord to see this version of the Ingress" }
end

local health = { Deployed = "Healthy", Pending = "Progressing" }
return {
  status = health[annotations["ackord/ingress-outcome"] or "Pending"] or "Degraded",
  message = annotations["ackord/ingress-message"] or "",
}
