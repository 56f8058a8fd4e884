# From the repository's root: docker build --file docker/Dockerfile [--target slim|arms] .
# Our code goes in last, so that a change to it leaves the large layers as they are.
ARG BASE_IMAGE=python:3.11-slim

# The libraries that every service needs. All the images share this layer.
FROM ${BASE_IMAGE} AS libraries
ENV PATH=/opt/parsefleet/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1
COPY docker/install docker/requirements*.txt docker/arms-constraints.txt /opt/parsefleet/
# As process 1, Python would ignore a SIGTERM that came before its handler, and a cancelled Job would go on to spend.
# PyMuPDF's layout models serve only an arm.
RUN python -m venv /opt/parsefleet && /opt/parsefleet/install requirements-slim.txt tini \
    && rm -r /opt/parsefleet/lib/*/site-packages/pymupdf/layout
LABEL org.opencontainers.image.title="parsefleet" \
      org.opencontainers.image.description="Ranks document parsers. It holds PyMuPDF, which is AGPL-3.0 or commercial." \
      org.opencontainers.image.licenses="MIT AND AGPL-3.0-only AND Apache-2.0 AND BSD-3-Clause"
WORKDIR /tmp
ENTRYPOINT ["tini", "--", "parsefleet"]
CMD ["--help"]

FROM libraries AS code
COPY . /src
RUN HOME=/root pip install --quiet --no-cache-dir --disable-pip-version-check --no-deps --prefix /code /src

# For the reader, the judge, the scorer, the web app and the Jobs.
FROM libraries AS slim
COPY --from=code /code /opt/parsefleet
USER 65532:65532

# For the gateway. It can take the place of `slim` too.
FROM libraries AS full
# Java is for OpenDataLoader, LibreOffice prints Word files, and Chromium renders formulas with KaTeX.
# Playwright, which drives Chromium, needs libatomic. PyMuPDF is installed again, whole.
RUN pip uninstall --quiet --yes pymupdf \
    && /opt/parsefleet/install requirements.txt default-jre-headless chromium-headless-shell libatomic1 libjs-katex \
    libreoffice-writer-nogui fonts-liberation fonts-dejavu-core fonts-droid-fallback fonts-freefont-ttf \
    && playwright --version
# Chromium's own sandbox needs rights that a container does not get.
ENV PARSEFLEET_ARMS_DIR=/opt/parsefleet-arms PARSEFLEET_CHROMIUM_SANDBOX=off
COPY --from=code /code /opt/parsefleet
# The light open-source parsers. A pod can install nothing, since its root is read-only.
RUN export HOME=/root UV_CACHE_DIR=/cache UV_CONSTRAINT=/opt/parsefleet/arms-constraints.txt && pip check --no-cache-dir \
    && parsefleet arms install liteparse markitdown opendataloader pdfplumber pypdf && rm -r /cache
USER 65532:65532

# With more parsers and their models: make image-arms ARMS="docling-local mineru"
FROM full AS arms
USER 0:0
RUN /opt/parsefleet/install "" libgl1 libglib2.0-0 libgomp1 libpangoft2-1.0-0 poppler-utils tesseract-ocr
ARG ARMS=""
# PyTorch's build for GPUs takes several gigabytes more. Give `cu128` or the like for one.
ARG UV_TORCH_BACKEND=cpu
RUN UV_NO_CACHE=1 parsefleet arms install $ARMS
USER 65532:65532

# Last, so that it is the default.
FROM full AS parsefleet
