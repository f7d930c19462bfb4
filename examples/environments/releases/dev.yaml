environment: dev
revision: main
