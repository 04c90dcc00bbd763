package sim

import (
	"math"
	"slices"
	"time"

	"pvefleet/model"
)

const historyMinutes = 70

// wave returns a smooth, deterministic value between 0 and 1 for a seed and a time.
func wave(seed int, at time.Time) float64 {
	minutes := float64(at.Unix()%(1<<20)) / 60
	return math.Round((0.5+0.3*math.Sin(minutes/5+float64(seed))+0.2*math.Sin(minutes*1.7+float64(seed*7)))*1e4) / 1e4
}

func guestLoad(vmid int, memory model.Size, at time.Time) (float64, model.Size) {
	busyness := 0.08 + float64(vmid*13%7)/12
	return busyness * wave(vmid, at), model.Size(float64(memory) * (0.25 + busyness/2 + 0.15*wave(vmid+1, at)))
}

// history has one point a minute, oldest first.
func history(point func(at time.Time) object) []object {
	points := make([]object, historyMinutes)
	for i := range points {
		at := time.Now().Truncate(time.Minute).Add(time.Duration(i+1-historyMinutes) * time.Minute)
		points[i] = point(at)
		points[i]["time"] = at.Unix()
	}
	return points
}

func guestHistory(_ *request, guest *Guest) (any, error) {
	return history(func(at time.Time) object {
		if !guest.Running || at.Before(guest.bootedAt) {
			return object{}
		}
		record := guest.record(at)
		return object{"cpu": record.CPU, "maxcpu": record.Cores, "mem": record.MemoryUsed, "maxmem": record.Memory}
	}), nil
}

func (c *Cluster) nodeHistory(r *request) (any, error) {
	_, memory := c.nodeLoad(r.node, time.Now())
	seed := slices.Index(nodeNames, r.node)
	return history(func(at time.Time) object {
		return object{
			"cpu": nodeCPU(r.node, at), "maxcpu": nodeCores, "memused": float64(memory) * (0.9 + 0.1*wave(seed+1, at)), "memtotal": c.nodeMemory,
		}
	}), c.require("/nodes/"+r.node, "Sys.Audit")
}

func nodeCPU(node string, at time.Time) float64 {
	return 0.05 + 0.3*wave(slices.Index(nodeNames, node), at)
}
