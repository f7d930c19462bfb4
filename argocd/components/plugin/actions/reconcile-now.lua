obj.metadata.annotations = obj.metadata.annotations or {}
obj.metadata.annotations["ackord/reconcile-at"] = require("os").date("!%Y-%m-%dT%H:%M:%SZ")
return obj
