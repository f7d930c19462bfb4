# One image for the Argo CD sidecar and the controller.
ARG NODE_IMAGE=docker.io/library/node:24-bookworm-slim
ARG MICROMAMBA_IMAGE=docker.io/mambaorg/micromamba:2.3.2

# The same static builds that the tests run.
FROM ${MICROMAMBA_IMAGE} AS tools
RUN micromamba create --yes --prefix /tmp/tools --override-channels --channel conda-forge \
    kubernetes-helm=4.2.0 kustomize=5.8.1

# Built by the Node that will run it, or the render's bytecode cache would be rejected.
FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build

FROM ${NODE_IMAGE}
# For chart repositories and remote Kustomize bases.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/*
COPY --from=tools /tmp/tools/bin/helm /tmp/tools/bin/kustomize /usr/local/bin/
COPY --from=build /src/dist /opt/ackord
COPY argocd/plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
# A checkout made under a strict umask would leave plugin.yaml unreadable.
RUN ln -s /opt/ackord/cli.js /usr/local/bin/ackord && chmod -R a+rX /home/argocd
# Nothing is written outside /tmp, and the controller writes nothing at all.
ENV HOME=/tmp
USER 999:999
ENTRYPOINT ["ackord"]
CMD ["--help"]
