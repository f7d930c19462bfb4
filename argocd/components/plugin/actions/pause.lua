obj.metadata.annotations = obj.metadata.annotations or {}
obj.metadata.annotations["ackord/paused"] = "true"
return obj
