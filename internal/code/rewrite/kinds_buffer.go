package rewrite

import "gotoll/internal/core/report"

func bufferKinds() []kind {
	return []kind{
		{name: report.EditHoist, write: hoist},
		{name: report.EditStackBuffer, write: stackBuffer},
		{name: report.EditScratchBuffer, write: scratchLoop},
		{name: report.EditConversion, write: conversion},
	}
}
