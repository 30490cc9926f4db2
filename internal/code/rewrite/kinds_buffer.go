package rewrite

import "gotoll/internal/core/report"

func bufferKinds() []kind {
	return []kind{
		{name: report.EditHoist, write: hoist},
	}
}
