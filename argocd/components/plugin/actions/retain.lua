obj.metadata.annotations = obj.metadata.annotations or {}
obj.metadata.annotations["services.k8s.aws/deletion-policy"] = "retain"
return obj
