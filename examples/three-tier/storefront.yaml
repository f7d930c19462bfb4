# No sync wave is written anywhere in this directory. The plugin puts the network in front of this Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
spec:
  selector:
    matchLabels:
      app: storefront
  template:
    metadata:
      labels:
        app: storefront
    spec:
      containers:
        - name: storefront
          image: registry.example.com/shop/storefront:1.0
          ports:
            - containerPort: 8080
