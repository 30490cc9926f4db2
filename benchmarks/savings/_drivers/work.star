# Counts the words of some made-up lines, and sorts them by frequency.
def words(n):
    return ["w%d" % (i * i % 997) for i in range(n, n + 12)]

def count(lines):
    counts = {}
    for line in lines:
        for word in line.split(" "):
            counts[word] = counts.get(word, 0) + 1
    return sorted(counts.items(), key = lambda item: (-item[1], item[0]))

def main():
    for round in range(100):
        print(count([" ".join(words(n + round)) for n in range(1000)])[:3])

main()
