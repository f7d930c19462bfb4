local os = require("os")
-- Argo CD ignores the "!" when it is given a time, so the fields are taken in UTC first.
local fields = os.date("!*t")
fields.hour = fields.hour + 4
fields.isdst = nil
obj.metadata.annotations = obj.metadata.annotations or {}
obj.metadata.annotations["ackord/keep-drift-until"] = os.date("%Y-%m-%dT%H:%M:%SZ", os.time(fields))
return obj
