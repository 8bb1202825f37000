#!/bin/bash
# An installed tree, after it has been moved. With a second argument, that tree is tested instead.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"

prefix=${2:-$PWD/moved}
[[ -d $prefix ]] || { expect 0 cmake --install "$build" --prefix "$PWD/first" && mv first "$prefix"; }
PATH=$prefix/bin:${PATH#*:}
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
examples=$prefix/share/gsim/examples sample=$prefix/share/gsim/traces/saxpy.gtrace
cycles=$(gsim-run --json - "$sample" | jq .cycles)
read -ra flags < <(pkg-config --cflags --libs gsim)

expect 0 cc "$examples/minimal.c" "${flags[@]}" -o shared
expect 0 ./shared "$sample"
has out "^$cycles total"
read -ra libraries < <(pkg-config --static --libs gsim | sed 's/-lgsim/-l:libgsim.a/')
expect 0 cc "$examples/minimal.c" -I"$prefix/include" "${libraries[@]}" -o static
expect 0 ./static "$sample"
has out "^$cycles total"

for header in "$prefix"/include/gsim/*.h; do
    echo "#include <gsim/${header##*/}>" >alone.c
    expect 0 cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$prefix/include" alone.c
    expect 0 c++ -std=c++17 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$prefix/include" -x c++ alone.c
done
{ nm -D --defined-only "$prefix/lib/libgsim.so" && nm -g --defined-only "$prefix/lib/libgsim.a"; } | awk 'NF == 3 { print $3 }' >names
has names '^gsim_sim_run$'
expect 1 grep -v '^gsim_' names

cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(gsim 0.1 REQUIRED)
add_executable(user "$examples/minimal.c")
target_link_libraries(user gsim::gsim)
END
expect 0 cmake -S . -B user -DCMAKE_PREFIX_PATH="$prefix"
expect 0 cmake --build user
expect 0 user/user "$sample"
has out "^$cycles total"

has "$prefix/share/man/man1/gsim-run.1" '^.SH SYNOPSIS' 'threads N'
expect 1 compgen -G "$prefix/lib/libcuda*"
if [[ -x $programs/saxpy ]]; then
    expect 0 gsim-run -- "$programs/saxpy"
    has err PASS
fi
