package detect

import (
	"maps"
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
	var frames []model.Frame // each once
	indexOf := map[model.Frame]int{}
	for _, stack := range stacks {
		for _, f := range *stack {
			if _, ok := indexOf[f]; !ok {
				indexOf[f] = len(frames)
				frames = append(frames, f)
			}
		}
	}

	guess := origin.NewGuess(ws, frames)
	files, framesIn := Files{}, map[string][]model.Frame{}
	for i, raw := range frames {
		f, path := guess.Frame(raw)
		frames[i] = f
		if strings.HasSuffix(path, ".go") {
			files[f.File] = path
			framesIn[f.File] = append(framesIn[f.File], f)
		}
	}

	// A call that recursion repeats stands once in a stack.
	lastStackOf := make([]*model.Stack, len(frames))
	for _, stack := range stacks {
		named := make(model.Stack, 0, len(*stack))
		for _, raw := range *stack {
			if i := indexOf[raw]; lastStackOf[i] != stack {
				lastStackOf[i] = stack
				named = append(named, frames[i])
			}
		}
		*stack = named
	}

	var changed []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !origin.Fits(files[name], framesIn[name]) {
			changed = append(changed, name)
			delete(files, name)
		}
	}
	if len(changed) > 0 {
		c.Limit("No source lines are shown for %s: what is in this folder is not what was built. "+
			"Run gotoll in a checkout of the version that was.", listSome(changed, 3))
	}
	return files
}
