# One image for the Argo CD sidecar and the controller.
ARG NODE_IMAGE=docker.io/library/node:24-bookworm-slim

# Built by the Node that will run it, or the render's bytecode cache would be rejected.
FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build

FROM ${NODE_IMAGE}
# For chart repositories and remote Kustomize bases. SSH refuses to run as a user who has no name.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 999 --no-user-group --home-dir /tmp argocd
COPY --from=build /src/dist /opt/ackord
COPY argocd/plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
# A checkout made under a strict umask would leave plugin.yaml unreadable.
RUN ln -s /opt/ackord/cli.js /usr/local/bin/ackord && chmod -R a+rX /home/argocd
# The sidecar's volumes bring Argo CD's own Helm and Kustomize, and the argocd binary, which Git asks for passwords.
ENV PATH=/opt/tools:/usr/local/bin:/usr/bin:/bin:/var/run/argocd
# Nothing is written outside /tmp, and the controller writes nothing at all.
ENV HOME=/tmp
USER 999:999
ENTRYPOINT ["ackord"]
CMD ["--help"]
