# What building, testing and linting need. `make` installs it in the user's cache folder.
name: bergy
channels:
  - conda-forge
dependencies:
  # Tools
  - gxx_linux-64=14
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  - clang-22  # the builtin headers that clang-tidy needs
  - clang-tools=22
  - patchelf=0.19
  - python=3.12
  - pip
  # Libraries. DuckDB and DataSketches are in cmake/pinned.txt.
  - libarrow=25.0
  - libparquet=25.0
  - cli11=2.7
  - cpp-httplib=0.43
  - croaring=4.7
  - fmt=12.2
  - icu=78
  - libcurl=8
  - libdeflate=1.26
  - libedit=3.1
  - libgrpc=1.82
  - libpq=18
  - libprotobuf=7.35
  - libsqlite=3
  - nlohmann_json=3.12
  - openssl=3
  - orc=2.3
  - pugixml=1.15
  - simdjson=4.6
  - simdutf=8.2
  - snappy=1.2
  - yaml-cpp=0.8
  - zlib=1.3
  - zstd=1.5
  - gtest=1.18
