! partial_sum calls term 100,000 times, and is called three times.
module series
contains
  real(8) function term(k)
    integer, intent(in) :: k
    term = 1d0 / (real(k, 8) * k)
  end function

  real(8) function partial_sum(n)
    integer, intent(in) :: n
    integer :: k
    partial_sum = 0
    do k = 1, n
      partial_sum = partial_sum + term(k)
    end do
  end function
end module

program basel
  use series
  integer :: round
  do round = 1, 3
    print *, partial_sum(100000)
  end do
end program
