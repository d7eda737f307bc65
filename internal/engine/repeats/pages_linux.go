package repeats

import "syscall"

// preferHugePages spares fresh memory a fault for every 4 KiB, which costs more than filling it.
func preferHugePages(memory []byte) {
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) // It is only advice.
}
