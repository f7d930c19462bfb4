-- Removing the key could leave an empty table, which Argo CD encodes as a list.
obj.metadata.annotations = obj.metadata.annotations or {}
obj.metadata.annotations["ackord/keep-drift-until"] = ""
return obj
