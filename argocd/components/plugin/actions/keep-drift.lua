local os = require("os")
-- Argo CD ignores the "!" when it is given a time, so the fields are taken in UTC first.
local fields = os.date("!*t")
fields.hour = fields.hour + 4
fields.isdst = nil
local asked = os.date("%Y-%m-%dT%H:%M:%SZ", os.time(fields))
-- Someone may count on a longer window that is open already. Timestamps compare as text.
local kept = ((obj.status or {}).ackord or {}).keptDrift
obj.metadata.annotations = obj.metadata.annotations or {}
if kept == nil or kept["until"] < asked or (obj.metadata.annotations["ackord/keep-drift-until"] or "") == "" then
  obj.metadata.annotations["ackord/keep-drift-until"] = asked
end
return obj
