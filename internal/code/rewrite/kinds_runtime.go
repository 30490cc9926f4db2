package rewrite

import "gotoll/internal/core/report"

func runtimeKinds() []kind {
	return []kind{
		{name: report.EditPoolPointer, write: poolPointer},
		{name: report.EditPoolCap, write: poolCap},
		{name: report.EditGrowStack, write: growStack},
	}
}
