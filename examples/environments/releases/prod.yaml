environment: prod
revision: v1
