package detect

import (
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
)

// Files gives the place on this machine of the user's source files, by their names in a recording.
type Files map[string]string

// nameFrames turns a capture's frames from the runtime's into the model's. It
// returns the files of the workspace that fit the user's frames.
func nameFrames(c *model.Capture, ws origin.Workspace) Files {
	stacks := c.Stacks()
	index := map[model.Frame]int{}
	var frames []model.Frame
	for _, stack := range stacks {
		for _, f := range *stack {
			if _, ok := index[f]; !ok {
				index[f], frames = len(frames), append(frames, f)
			}
		}
	}
	guess := origin.NewGuess(ws, frames)
	files, framesIn := Files{}, map[string][]model.Frame{}
	for i, raw := range frames {
		f, place := guess.Frame(raw)
		if frames[i] = f; place != "" && strings.HasSuffix(place, ".go") {
			files[f.File], framesIn[f.File] = place, append(framesIn[f.File], f)
		}
	}
	lastIn := make([]int, len(frames)) // 1 + the last stack that held each frame
	for n, stack := range stacks {
		named := make(model.Stack, 0, len(*stack))
		for _, raw := range *stack {
			if i := index[raw]; lastIn[i] != n+1 {
				lastIn[i], named = n+1, append(named, frames[i])
			}
		}
		*stack = named
	}

	var unfit []string
	for name, place := range files {
		if !origin.Fits(place, framesIn[name]) {
			unfit = append(unfit, name)
			delete(files, name)
		}
	}
	if slices.Sort(unfit); len(unfit) > 0 {
		const shown = 3
		if len(unfit) > shown {
			unfit = append(unfit[:shown], "others")
		}
		c.Limit("No source lines are shown for %s: what is in this folder is not what was built. Run gotoll in a checkout of the version that was.", strings.Join(unfit, ", "))
	}
	return files
}
