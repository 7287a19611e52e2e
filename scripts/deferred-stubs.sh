#!/bin/sh
# Usage: deferred-stubs.sh NM OBJDUMP LIBRARY...
# Prints x86-64 assembly with a stand-in for each function of the libraries. It jumps through a slot,
# which src/frontends/cli/deferred.cc fills on the first call. The linker drops those that nothing calls.
set -eu
nm=$1 objdump=$2
shift 2

cat <<'END'
  .section .note.GNU-stack, "", @progbits

  # Comes with the slot in r11, and keeps every register that may hold an argument.
  .text
first_call:
  .irp r, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\r
  .endr
  sub $128, %rsp
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\n, 16 * \n(%rsp)
  .endr
  mov %r11, %rdi
  call BergyFillSlot
  mov %rax, %r11
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16 * \n(%rsp), %xmm\n
  .endr
  add $128, %rsp
  .irp r, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\r
  .endr
  jmp *%r11

  # It is hidden, so that the libraries' own calls do not come here.
  .macro stand_in name, library
  .section .text.\name, "ax", @progbits
  .globl \name
  .hidden \name
  .type \name, @function
\name:
  lea 1f(%rip), %r11
  jmp *(%r11)
  .section .data.\name, "aw", @progbits
  .balign 8
1:
  .quad first_call, 2f, 3f
2:
  .asciz "\library"
3:
  .asciz "\name"
  .endm
END

for library; do
  soname=$("$objdump" -p "$library" | awk '$1 == "SONAME" { print $2 }')
  "$nm" -D --defined-only --without-symbol-versions "$library" |
    awk -v soname="$soname" '$2 == "T" && $3 !~ /^_(init|fini)$/ { print "  stand_in", $3 ",", soname }'
done | awk '!seen[$2]++'
