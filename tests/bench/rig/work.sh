# The trivial agent of every contender: it reads its prompt, takes 25 ms, and adds one to work.txt.
#
# Each turn leaves a line in turns/NUMBER, whose time is when it began. It waits while holds/NUMBER is there.
cat >/dev/null
read -r number <work.txt
number=$((number + 1))
echo >>"$SCRATCH/turns/$number"
while [ -e "$SCRATCH/holds/$number" ]; do sleep 0.2; done
sleep 0.025
echo $number >work.txt
