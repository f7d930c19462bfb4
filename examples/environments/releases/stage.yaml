environment: stage
revision: v1
