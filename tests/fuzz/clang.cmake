# The environment's Clang, with the C and C++ libraries of its GCC.
set(env $ENV{BERGY_ENV})
set(CMAKE_CXX_COMPILER ${env}/bin/clang++-22)
set(CMAKE_CXX_COMPILER_TARGET x86_64-conda-linux-gnu)
set(CMAKE_CXX_COMPILER_LAUNCHER ${env}/bin/ccache)
set(CMAKE_CXX_FLAGS_INIT "--sysroot=${env}/x86_64-conda-linux-gnu/sysroot --gcc-toolchain=${env}")
set(CMAKE_PREFIX_PATH ${env})
set(CMAKE_BUILD_RPATH ${env}/lib)
set(CMAKE_LINKER_TYPE MOLD)
